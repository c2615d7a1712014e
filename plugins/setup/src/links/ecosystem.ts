import type { Checkout } from '@repoyoke/core';

/** A package that a repo provides. */
export interface Offer {
  package: string;
  /** Undefined when only a build or a tag could tell. */
  version?: string;
  /** From the top of the repo. */
  folder: string;
}

/** A dependency in one of a repo's manifests. */
export interface Need {
  ecosystem: 'node' | 'python' | 'go';
  package: string;
  /** What it is installed as, which an alias changes. */
  name: string;
  range: string;
  /** The manifest's folder, from the top of the repo. */
  folder: string;
}

/** A dependency that names a folder, from that of its manifest. */
export interface PathNeed {
  manifest: string;
  package: string;
  path: string;
}

export interface Packages {
  offers: Offer[];
  needs: Need[];
  paths: PathNeed[];
}

/** How the packages of one language find each other. */
export interface Ecosystem {
  read(checkout: Checkout): Promise<Packages>;
  accepts(range: string, version: string | undefined): boolean;
  /** Whether the consumer's lockfile has a version of the package that meets the need. */
  isLocked(root: string, need: Need): boolean;
  manifest: string;
  /** Reads a package's version from its manifest. Go's lies in a tag. */
  versionIn?(text: string): string | undefined;
}
