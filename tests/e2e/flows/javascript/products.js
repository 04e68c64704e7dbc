/* global http, output */
const page = http.get("/products").body;
output.products = [...page.matchAll(/<tr><td>(\w+)/g)].map((match) => match[1]);
if (output.products.length === 0) throw new Error("the shop has no products");
