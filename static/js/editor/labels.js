/**
 * Asks the server for labels, once for each question. The first two letters are answered from one table, which the
 * browser keeps. With no connection there are only the image's own labels, and typing still works.
 */
export function labelSource(url) {
  const replies = new Map();
  const ask = (...parameters) => {
    const query = new URLSearchParams(parameters).toString();
    if (!replies.has(query)) {
      const reply = fetch(`${url}?${query}`).then((response) => (response.ok ? response.json() : Promise.reject()));
      replies.set(query, reply);
      reply.catch(() => replies.delete(query));
    }
    return replies.get(query);
  };
  return async (kind, text, here) => {
    const begun = here.filter((label) => label && label.startsWith(text));
    const onImage = new Set([...begun, ...here.filter((label) => label.includes(` ${text}`))]);
    try {
      const { openings, most } = await ask(["kind", kind]);
      if (Object.hasOwn(openings, text)) return [...new Set([...onImage, ...openings[text]])].slice(0, most);
      return (await ask(["kind", kind], ["q", text], ...here.slice(0, 60).map((label) => ["here", label]))).labels;
    } catch {
      return [...onImage];
    }
  };
}
