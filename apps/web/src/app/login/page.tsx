export { LoginPage as default } from "~/features/login/login-page.tsx";

export const metadata = { title: "Log in" };
