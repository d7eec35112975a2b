package dev.penstock.cli.log;

/** Why a line is skipped. It has no stack trace, since every line of a long file may throw one. */
final class UnreadableLineException extends Exception {
  private static final long serialVersionUID = 1;

  UnreadableLineException(String cause) {
    super(cause, null, false, false);
  }
}
