appId: shop
name: What is added shows in the cart
env:
  PRODUCT: Coffee
---
- launchApp
- openLink: /products
- runFlow:
    file: parts/add.yaml
    env:
      WANTED: ${PRODUCT}
- tapOn: Cart
- assertVisible: "Total: €.*"
- assertVisible: ${PRODUCT}
- assertNotVisible: Your cart is empty
