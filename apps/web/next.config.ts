import type { NextConfig } from "next";

const HEADERS = {
  "content-security-policy":
    "frame-ancestors 'none'; object-src 'none'; base-uri 'none'; connect-src 'self'; img-src 'self' data:",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
};

export default {
  // The tests check the types. Checking them again would only slow a user's first start.
  typescript: { ignoreBuildErrors: true },
  poweredByHeader: false,
  // Or `next dev` writes a file of its own into the checkout.
  agentRules: false,
  // Above the guard's own limit, as Next would cut a longer body short in silence.
  experimental: { proxyClientMaxBodySize: "33mb" },
  headers: async () => [
    { source: "/:path*", headers: Object.entries(HEADERS).map(([key, value]) => ({ key, value })) },
  ],
} satisfies NextConfig;
