// Holds back the module's bytes, so that only the browser's compiler is waiting for them.
const instantiate = WebAssembly.instantiateStreaming;
WebAssembly.instantiateStreaming = (response, imports) => {
  const late = new Promise(resolve => setTimeout(() => resolve(response), 4000));
  return instantiate(late, imports);
};
