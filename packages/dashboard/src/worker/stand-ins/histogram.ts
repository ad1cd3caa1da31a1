// The package's own entry point also loads WebAssembly and calls eval, which the page's policy forbids.
import type { Histogram } from "hdr-histogram-js";
import histograms from "hdr-histogram-js/dist/JsHistogramFactory.js";

/** Builds a histogram with the same defaults as the package's own `build`. */
export function build({
  numberOfSignificantValueDigits: digits,
}: {
  numberOfSignificantValueDigits: number;
}): Histogram {
  return Object.assign(new (histograms.constructorFromBucketSize(32))(1, 2, digits), { autoResize: true });
}
