# shellcheck shell=bash
# The other browsers, and a WebDriver server for the remote tests.
apt_install firefox-esr webkit2gtk-driver xvfb xkb-data chromium chromium-driver fonts-dejavu-core curl procps
