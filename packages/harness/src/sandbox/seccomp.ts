/** A seccomp filter that forbids new processes and threads. RLIMIT_NPROC would not hold for root. */

// clone3, clone and unshare; shmget and msgget, whose memory no rlimit counts; fork and vfork where they exist.
const ARCHITECTURES: Record<string, { audit: number; denied: number[] }> = {
  x64: { audit: 0xc000003e, denied: [435, 56, 272, 29, 68, 57, 58] },
  arm64: { audit: 0xc00000b7, denied: [435, 220, 97, 194, 186] },
};

const [LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
const [SYSCALL_OFFSET, ARCHITECTURE_OFFSET] = [0, 4];
const [ALLOW, DENY_WITH_EPERM] = [0x7fff0000, 0x00050001];
const FIRST_X32_SYSCALL = 0x40000000;

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

/** Null on a processor whose system-call numbers are not listed here. */
export function seccompFilter(): Buffer | null {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return null;

  const deny: Instruction = [RETURN, 0, 0, DENY_WITH_EPERM];
  const program: Instruction[] = [
    [LOAD, 0, 0, ARCHITECTURE_OFFSET],
    [JUMP_IF_EQUAL, 1, 0, architecture.audit],
    deny,
    [LOAD, 0, 0, SYSCALL_OFFSET],
    [JUMP_IF_AT_LEAST, 0, 1, FIRST_X32_SYSCALL],
    deny,
    ...architecture.denied.flatMap((syscall): Instruction[] => [[JUMP_IF_EQUAL, 0, 1, syscall], deny]),
    [RETURN, 0, 0, ALLOW],
  ];
  return Buffer.concat(
    program.map(([code, skipIfTrue, skipIfFalse, operand]) => {
      const bytes = Buffer.from([code, 0, skipIfTrue, skipIfFalse, 0, 0, 0, 0]);
      bytes.writeUInt32LE(operand, 4);
      return bytes;
    }),
  );
}
