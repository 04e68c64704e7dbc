appId: shop
---
- tapOn: Search
- inputText: ${WANTED}
- pressKey: Enter
- assertNotVisible: Tea
- tapOn:
    text: Add
    rightOf: ${WANTED}
- assertVisible: .*is in your cart
