# shellcheck shell=bash
# A private desktop's programs, the real apps, GTK and Qt for the test screens, and software OpenGL for egui.
apt_install xvfb xkb-data dbus at-spi2-core openbox gsettings-desktop-schemas libglib2.0-bin xdotool \
  fonts-dejavu-core adwaita-icon-theme librsvg2-common shared-mime-info \
  gnome-calculator gnome-text-editor zenity mousepad featherpad gtk-3-examples gtk-4-examples \
  python3-gi gir1.2-gtk-3.0 gir1.2-gtk-4.0 python3-pyqt5 python3-pyqt6 qt6-qpa-plugins \
  libgl1 libegl1 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1
if [[ -n ${UIPROOF_THOROUGH:-} ]]; then
  apt_install sqlitebrowser sqlite3 libreoffice-calc libreoffice-gtk3
  [[ -d target/tools/slint/node_modules/slint-ui ]] || npm install --silent --ignore-scripts --prefix target/tools/slint slint-ui@1.16.1
fi
