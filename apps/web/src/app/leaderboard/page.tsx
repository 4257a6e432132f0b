export { LeaderboardPage as default } from "~/features/leaderboard/leaderboard-page.tsx";

export const metadata = { title: "Leaderboard" };
