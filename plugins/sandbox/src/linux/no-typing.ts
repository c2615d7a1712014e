/** TIOCSTI and TIOCLINUX put text into a terminal's input, which the user's shell would then run. */
const TYPING = [0x5412, 0x541c];

/** The numbers of `ioctl`, also for the 32-bit programs that the machine can run. */
const IOCTL = process.arch === 'x64' ? [16, 54, 0x4000_0010, 0x4000_0202] : [29, 54];

const [LOAD, JUMP_IF_EQUAL, RETURN] = [0x20, 0x15, 0x06];
/** Offsets in `struct seccomp_data`. The kernel reads only the lower half of a request. */
const [CALL, REQUEST] = [0, 24];
const [ALLOW, FAIL_WITH_EPERM] = [0x7fff_0000, 0x0005_0001];

type Instruction = [code: number, value: number, skip?: number];

/** A seccomp filter for a command that shares the user's terminal. A session of its own would cost it Ctrl-C and resizing. */
export function noTypingFilter(): Buffer {
  const allowUnless = (offset: number, values: number[]): Instruction[] => [
    [LOAD, offset],
    ...values.map((value, at): Instruction => [JUMP_IF_EQUAL, value, values.length - at]),
    [RETURN, ALLOW],
  ];
  const program: Instruction[] = [
    ...allowUnless(CALL, IOCTL),
    ...allowUnless(REQUEST, TYPING),
    [RETURN, FAIL_WITH_EPERM],
  ];
  return Buffer.concat(program.map(encode));
}

/** As `struct sock_filter`. */
function encode([code, value, skip = 0]: Instruction): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeUInt16LE(code, 0);
  bytes.writeUInt8(skip, 2);
  bytes.writeUInt32LE(value, 4);
  return bytes;
}
