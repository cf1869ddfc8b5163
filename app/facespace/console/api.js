// The public API, with the key that this browser holds.

const STORED_AS = "facespace.key";

export class Problem extends Error {
  constructor(document) {
    super(document.detail);
    Object.assign(this, document);
  }
}

export const key = {
  get: () => sessionStorage.getItem(STORED_AS) ?? localStorage.getItem(STORED_AS),
  set: (secret, remember) => (remember ? localStorage : sessionStorage).setItem(STORED_AS, secret),
  forget() {
    sessionStorage.removeItem(STORED_AS);
    localStorage.removeItem(STORED_AS);
  },
};

/** The API at one path. Paths are relative, so the console also works below a proxy's prefix. */
export class Api {
  constructor(path = "v1", secret = null) {
    this.path = path;
    this.secret = secret;
  }

  at(path) {
    return new Api(this.path + path, this.secret);
  }

  get(path = "", query = {}) {
    const given = Object.entries(query).filter(([, value]) => value);
    return this.#json("GET", given.length ? `${path}?${new URLSearchParams(given)}` : path);
  }

  /** A list's page, with `more()` for the next one unless it is the last. */
  async page(path, query = {}) {
    const { items, next } = await this.get(path, query);
    const cursor = next && new URL(next, location).searchParams.get("cursor");
    return { items, more: cursor && (() => this.page(path, { ...query, cursor })) };
  }

  async all(path) {
    let page = await this.page(path, { limit: 1000 });
    const items = page.items;
    while (page.more) items.push(...(page = await page.more()).items);
    return items;
  }

  send(method, path = "", body = undefined) {
    return this.#json(method, path, JSON.stringify(body));
  }

  upload(path, file, fields = {}) {
    const form = new FormData();
    form.append("image", file, "image");
    for (const [name, value] of Object.entries(fields)) if (value) form.append(name, value);
    return this.#json("POST", path, form);
  }

  async blob(path) {
    return (await this.#fetch("GET", path)).blob();
  }

  async #json(method, path, body) {
    const response = await this.#fetch(method, path, body);
    return response.status === 204 ? null : response.json();
  }

  async #fetch(method, path, body) {
    const headers = { Authorization: `Bearer ${this.secret ?? key.get()}` };
    const response = await fetch(this.path + path, {
      method,
      headers,
      body,
      cache: "no-store",
    }).catch(() => {
      throw new Problem({
        code: "unreachable",
        detail: "The server does not answer. Check that it is running.",
      });
    });
    if (response.ok) return response;
    if (response.status === 401 && !this.secret) {
      key.forget();
      location.reload();
    }
    const other = { code: "unexpected", detail: `The server answered ${response.status}.` };
    throw new Problem({ status: response.status, ...(await response.json().catch(() => other)) });
  }
}

export const api = new Api();
