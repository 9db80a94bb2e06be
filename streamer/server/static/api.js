// The server. Paths are relative, so that the page works under a proxy's prefix.

import { stored } from "./dom.js";

export const hostToken = stored("token", "");
const PATIENCE_MS = 15000;

export function route() {
  return new URLSearchParams(location.hash.slice(1));
}

/** A viewer's link gives a viewer's rights, even in the host's own browser. */
export function isViewer() {
  return route().has("viewer");
}

export function token() {
  return route().get("viewer") ?? hostToken.value;
}

export function link(fields) {
  return `#${new URLSearchParams(fields)}`;
}

/** For what cannot carry a header: sockets and audio. */
export function address(path, query = {}, secret = token()) {
  const url = new URL(`v1/${path}`, location.href);
  url.search = new URLSearchParams(secret ? { ...query, token: secret } : query);
  return url.href;
}

export function socket(path, query, secret) {
  return new WebSocket(address(path, query, secret).replace(/^http/, "ws"));
}

export class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }

  static of(status, text) {
    try {
      const { message, code } = JSON.parse(text);
      if (message) return new Refusal(message, code);
    } catch {}
    return new Refusal(`the server answered with status ${status}`, "try_later");
  }

  static unreachable() {
    return new Refusal("the server cannot be reached", "try_later");
  }

  get lasting() {
    return this.code === "forbidden" || this.code === "not_found";
  }
}

export async function send(method, path, body, options = {}) {
  const headers = token() ? { Authorization: `Bearer ${token()}` } : {};
  const request = { method, headers, body: JSON.stringify(body), ...options };
  const response = await fetch(`v1/${path}`, request).catch(() => {
    throw Refusal.unreachable();
  });
  if (!response.ok) throw Refusal.of(response.status, await response.text());
  return response;
}

export async function call(method, path, body) {
  const options = method === "GET" ? { signal: AbortSignal.timeout(PATIENCE_MS) } : {};
  const response = await send(method, path, body, options);
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw Refusal.unreachable();
  });
}

export const get = (path) => call("GET", path);
export const meetingPath = (id) => `meetings/${encodeURIComponent(id)}`;
export const roomPath = (id) => `rooms/${encodeURIComponent(id)}`;

export function upload(file, query, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", address("uploads", { name: file.name, ...query }, ""));
    if (token()) request.setRequestHeader("Authorization", `Bearer ${token()}`);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(Refusal.unreachable());
    request.onload = () => {
      if (request.status < 300) resolve(JSON.parse(request.responseText));
      else reject(Refusal.of(request.status, request.responseText));
    };
    request.send(file);
  });
}
