/** `run` has what the clients of the current run were told, and its witnesses. Runs never overlap. */
export const current = { run: undefined };

/** Lets `listen` see, and replace, the result of each call of a method. It gets the object, too. */
export function tap(owner, name, listen) {
  const original = owner[name];
  owner[name] = function (...args) {
    return listen(original.apply(this, args), args, this);
  };
}
