/** Wraps a method. After each call, `listen` gets the result, the arguments and the object, and returns the result. */
export function tap(owner, name, listen) {
  const original = owner[name];
  owner[name] = function (...args) {
    return listen(original.apply(this, args), args, this);
  };
}
