// Stands in for node:zlib, and for node:module, which loads the other codecs. The page refuses a drill that compresses.
function refuse(): never {
  throw new Error("The page cannot compress. Run this drill with the command line.");
}

export { refuse as createRequire, refuse as gunzipSync, refuse as gzipSync };
