export { LaunchPage as default } from "~/features/launch/launch-page.tsx";

export const metadata = { title: "New run" };
