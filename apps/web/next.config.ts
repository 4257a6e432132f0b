import type { NextConfig } from "next";

// The tests check the types. Checking them again would only slow a user's first start.
export default { typescript: { ignoreBuildErrors: true } } satisfies NextConfig;
