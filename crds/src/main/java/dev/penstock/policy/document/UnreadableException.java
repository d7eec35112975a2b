package dev.penstock.policy.document;

/** Ends the reading of a document. The message is for users. */
final class UnreadableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int line;

  UnreadableException(int line, String cause) {
    super(cause, null, false, false);
    this.line = line;
  }

  Node.Unreadable node() {
    return new Node.Unreadable(line, String.valueOf(getMessage()));
  }
}
