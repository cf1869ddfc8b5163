// Ask for a key, and keep it only if it opens the console.

import { Api, key } from "./api.js";
import { h } from "./dom.js";
import { brand } from "./shell.js";
import { button, checkbox, field, form } from "./widgets.js";

const REFUSALS = {
  401: "That key is not valid. Check that you copied all of it.",
  403: "That key may only enrol or identify. The console needs an admin key.",
};

export function signInView(signedIn) {
  const input = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    autofocus: true,
  });
  const remember = checkbox("Stay signed in on this device", false);
  const submit = async () => {
    const secret = input.value.trim();
    if (!/^[ -~]+$/.test(secret)) throw new Error(REFUSALS[401]);
    await new Api("v1", secret).get("/galleries", { limit: 1 }).catch((problem) => {
      throw new Error(REFUSALS[problem.status] ?? problem.message);
    });
    key.set(secret, remember.firstChild.checked);
    await signedIn();
  };
  const hint = ["On the server, ", h("code", {}, "facespace admin-key"), " prints it."];
  const fields = [
    h("h1", {}, "Sign in"),
    field("Admin key", input, hint),
    remember,
    button("Sign in", null, "primary"),
  ];
  return h("main.sign-in", {}, brand(), form("form.card.stack", submit, fields));
}
