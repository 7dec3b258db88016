const PAUSE = 300; // milliseconds: browsers limit how often the address may change

/** A function that calls `write` at once, unless it has just done so. Then it does so after a pause. */
export function promptly(write) {
  let [timer, last] = [null, -Infinity];
  function now() {
    clearTimeout(timer);
    last = performance.now();
    write();
  }
  return () => {
    clearTimeout(timer);
    const wait = last + PAUSE - performance.now();
    if (wait > 0) timer = setTimeout(now, wait);
    else now();
  };
}
