- launchApp: { permissions: { all: allow }, clearState: true }
- tapOn: &it { id: "a.b:id/ok", below: ".*To(tal)?.*", containsDescendants: [ A ], repeat: 2 }
- longPressOn: *it
- doubleTapOn: { point: "50%, 75%" }
- assertTrue: ${!(A == '1' || 2 !== null) && maestro.platform ? A : "b"}
- retry: { maxRetries: 2, file: a.yaml }
- swipe: { direction: LEFT, duration: 1_000 }
- assertScreenshot: { path: a, cropOn: A }
- swipe: { direction: UP, from: A }
- launchApp: { stopApp: false, arguments: { a: 1, b: "${A}" } }
- evalScript: ${output.a = [1].map((n) => { return n })}
- addMedia: [ a.png ]
- takeScreenshot: a
- pressKey: Enter
- setOrientation: PORTRAIT
- inputText: |
    two
    lines
