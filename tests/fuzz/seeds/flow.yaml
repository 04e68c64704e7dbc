appId: com.example.shop
env:
  TAPS: "2"
  WHO: '${maestro.platform == "android" ? "one" : "other"}'
---
- launchApp:
    clearState: true
- tapOn: &name Name
- inputText: ${WHO}x
- eraseText: 1
- runFlow:
    when: {platform: Android, visible: *name}
    commands:
      - assertVisible: Hello, (one|other)
- repeat:
    times: ${TAPS}
    commands:
      - tapOn: {text: Count, index: 1, rightOf: Total, optional: true}
- extendedWaitUntil: {notVisible: Wait, timeout: 100}
- swipe:
    start: 50%, 90%
    end: 50%, 70%
