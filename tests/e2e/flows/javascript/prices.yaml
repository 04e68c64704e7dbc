appId: shop
---
- runScript: products.js
- openLink: /products
- repeat:
    while:
      true: ${output.products.length > 0}
    commands:
      - evalScript: ${output.product = output.products.pop()}
      - assertVisible: ${output.product}
- copyTextFrom:
    text: €.*
    index: 0
- assertTrue: ${Number(maestro.copiedText.slice(1)) < 10}
