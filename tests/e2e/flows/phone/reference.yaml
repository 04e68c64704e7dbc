appId: com.example.reference
env:
  TAPS: "2"
  WHO: '${maestro.platform == "android" ? "Ada" : "Grace"}'
onFlowStart:
  - launchApp:
      clearState: true
---
- tapOn: Name
- inputText: ${WHO}x
- eraseText: 1
- tapOn: Greet
- assertVisible: Hello, (Ada|Grace)
- runFlow:
    when:
      platform: Android
    commands:
      - assertVisible: Hello, Ada
- hideKeyboard
- repeat:
    times: ${TAPS}
    commands:
      - tapOn: Count
- assertVisible:
    text: "Count: 2"
    rightOf: Count
- runFlow:
    when:
      visible: No such banner
    commands:
      - tapOn: Count
- repeat:
    while:
      visible: Notice
    commands:
      - tapOn: Dismiss
- assertNotVisible: Notice
- tapOn:
    text: Twin
    index: 1
- extendedWaitUntil:
    visible: Never shown
    timeout: 100
    optional: true
- swipe:
    start: 50%, 90%
    end: 50%, 70%
- scrollUntilVisible:
    element: Far
- assertVisible: Far
- assertVisible: "Count: 2"
