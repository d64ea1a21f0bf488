export type Query = Record<string, string | number | boolean | null | undefined>;

/** A path or an address with a query, leaving out whatever is empty. */
export function withQuery(path: string, query: Query) {
  const given = Object.entries(query).filter(([, value]) => value);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}?${text}` : path;
}
