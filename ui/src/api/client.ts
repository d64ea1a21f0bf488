export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status, or null when the daemon did not answer. */
    readonly status: number | null,
  ) {
    super(message);
  }
}

/** Calls the daemon. A failure is an `ApiError` whose message is fit to show. */
export async function request<Result>(method: string, path: string, body?: unknown) {
  const response = await send(method, path, body);
  return (await response.json().catch(() => undefined)) as Result;
}

/** As `request`, for an answer that is not JSON. */
export async function send(method: string, path: string, body?: unknown) {
  const response = await fetch(`/api${path}`, {
    method,
    ...(body !== undefined && {
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    }),
  }).catch(() => {
    throw new ApiError("The daemon is not answering. Start it with: watchbill", null);
  });
  if (response.ok) return response;
  const content = await response.json().catch(() => undefined);
  const message = content?.error?.message ?? `The daemon answered with status ${response.status}.`;
  throw new ApiError(message, response.status);
}

export function openSocket(path: string) {
  return new WebSocket(`${location.origin.replace(/^http/, "ws")}/api${path}`);
}

/** Milliseconds to wait before connecting again. The daemon is near, so never long. */
export function retryDelay(failures: number) {
  return Math.min(200 * 2 ** failures, 2000);
}

export function messageOf(error: unknown) {
  return error instanceof Error ? error.message : String(error);
}
