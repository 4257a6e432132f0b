import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";

interface PageHeaderProps {
  title: string;
  trail?: { label: string; href: string }[];
  badge?: ReactNode;
  children?: ReactNode;
}

export function PageHeader({ title, trail, badge, children }: PageHeaderProps) {
  return (
    <header className="flex flex-col gap-1">
      {trail && (
        <nav aria-label="Breadcrumb" className="flex flex-wrap items-center gap-1 text-muted text-xs">
          {trail.map(({ label, href }) => (
            <Link key={href} href={href} className="wrap-anywhere flex items-center gap-1 hover:text-ink">
              {label}
              <ChevronRight aria-hidden className="size-3" />
            </Link>
          ))}
        </nav>
      )}
      <div className="flex flex-wrap items-center gap-3">
        <h1 className="wrap-anywhere font-semibold text-xl tracking-tight">{title}</h1>
        {badge}
        <div className="flex sm:ml-auto flex-wrap items-center gap-2">{children}</div>
      </div>
    </header>
  );
}
