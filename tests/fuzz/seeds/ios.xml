<?xml version="1.0" encoding="UTF-8"?>
<XCUIElementTypeApplication type="XCUIElementTypeApplication" name="Shop" visible="true" x="0" y="0" width="390" height="844">
<XCUIElementTypeAlert type="XCUIElementTypeAlert" label="Allow?" visible="true" x="60" y="300" width="270" height="160">
<XCUIElementTypeButton type="XCUIElementTypeButton" name="ok" label="OK" enabled="true" x="60" y="416" width="270" height="44"/>
</XCUIElementTypeAlert>
<XCUIElementTypeSecureTextField type="XCUIElementTypeSecureTextField" value="••" x="20" y="100" width="350" height="40"/>
</XCUIElementTypeApplication>
