// The server. Whatever fails throws an Error with a message for the user.

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Is voxmill review still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function post(path, value) {
  const headers = { "Content-Type": "application/json" };
  return (await ask(path, { method: "POST", headers, body: JSON.stringify(value) })).json();
}

export const change = (what) => post("/changes", what);
/** For each key, its row, or else the rows that its clip has become. */
export const rowsAt = (keys) => post("/rows", keys);

export async function find(query, offset, limit) {
  return (await ask(`/clips?${new URLSearchParams({ query, offset, limit })}`)).json();
}

export async function audio(key, signal) {
  const response = await ask(`/audio?${new URLSearchParams({ key })}`, { signal });
  return { start: Number(response.headers.get("X-Start")), wav: await response.arrayBuffer() };
}
