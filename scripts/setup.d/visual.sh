# shellcheck shell=bash
# The font in which the design in tests/e2e/design was drawn.
apt_install fonts-liberation
