package dev.penstock.runtime.settings;

/** An enforcer cannot start. The message says why, in words for its user. */
public final class StartException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StartException(String message) {
    super(message);
  }

  public StartException(String message, Throwable cause) {
    super(message, cause);
  }
}
