import clsx from "clsx";
import Link from "next/link";
import type { ComponentProps } from "react";

const VARIANTS = {
  primary: "bg-accent text-on-accent hover:opacity-90",
  secondary: "border bg-surface hover:bg-sunken",
  danger: "border bg-surface text-bad hover:bg-bad/10",
};

interface Styled {
  variant?: keyof typeof VARIANTS;
}

function buttonClass(variant: Styled["variant"] = "secondary"): string {
  const shape = "inline-flex h-8 cursor-pointer items-center gap-1.5 rounded-md px-3 font-medium [&_svg]:size-4";
  return clsx(shape, "whitespace-nowrap disabled:cursor-default disabled:opacity-50", VARIANTS[variant]);
}

export function Button({ variant, ...props }: Styled & ComponentProps<"button">) {
  return <button type="button" {...props} className={buttonClass(variant)} />;
}

export function ButtonLink({ variant, ...props }: Styled & ComponentProps<typeof Link>) {
  return <Link {...props} className={buttonClass(variant)} />;
}

export function DownloadLink({ variant, ...props }: Styled & ComponentProps<"a">) {
  return <a download {...props} className={buttonClass(variant)} />;
}
