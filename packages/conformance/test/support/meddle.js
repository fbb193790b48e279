function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Stands between a client and a sound server, and lets a quirk break what passes.
 *
 * - `hear(message, text)` may change a message, or return what to send in the server's place.
 * - `say(message, request)` may change a message, or return what to send in its place.
 *
 * What they return is an array of messages and raw texts. `this` keeps their state.
 */
export function meddle(quirk) {
  const state = Object.create(quirk);
  const requests = new Map();
  const asText = (one) =>
    typeof one === 'string' || Buffer.isBuffer(one) ? one : JSON.stringify(one);
  return {
    state,
    /** Gives `{ forward }` or `{ replies }`. */
    hear(text) {
      const message = parse(text);
      if (message?.method) requests.set(message.id, structuredClone(message));
      const replies = state.hear?.(message ?? {}, text);
      if (Array.isArray(replies)) return { replies: replies.map(asText) };
      return { forward: message === undefined ? text : JSON.stringify(message) };
    },
    say(text) {
      const message = JSON.parse(text);
      const replaced = state.say?.(message, (!message.method && requests.get(message.id)) || {});
      return (Array.isArray(replaced) ? replaced : [message]).map(asText);
    },
  };
}
