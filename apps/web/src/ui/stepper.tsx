import { ChevronLeft, ChevronRight } from "lucide-react";
import { useRouter } from "next/navigation";
import { Button, ButtonLink } from "./button.tsx";
import { useKeys } from "./use-keys.ts";

/** Links to the page before and the page after, which K and J follow too. */
export function Stepper({ previous, next }: Record<"previous" | "next", string | null>) {
  const router = useRouter();
  useKeys({ k: () => previous && router.push(previous), j: () => next && router.push(next) });
  const moves = [
    { href: previous, key: "K", name: "Previous", Icon: ChevronLeft },
    { href: next, key: "J", name: "Next", Icon: ChevronRight },
  ];
  const buttons = moves.map(({ href, key, name, Icon }) => {
    const face = (
      <>
        <Icon /> {name}
        <kbd aria-hidden className="rounded border px-1 font-sans text-muted text-xs max-sm:hidden">
          {key}
        </kbd>
      </>
    );
    return href ? (
      <ButtonLink key={key} href={href} aria-keyshortcuts={key}>
        {face}
      </ButtonLink>
    ) : (
      <Button key={key} disabled>
        {face}
      </Button>
    );
  });
  return <div className="flex gap-2">{buttons}</div>;
}
