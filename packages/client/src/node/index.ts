export { withLogin } from "./login/with-login.ts";
export { isLoginConfig, type LoginOptions } from "./login/names.ts";
