package dev.penstock.policy.read;

/**
 * An error or a warning, and where it is.
 *
 * @param line counted from 1
 * @param field a path such as {@code spec.limits[0].rate.scope}; empty if the text as a whole is
 *     meant
 */
public record Problem(String source, int line, String field, String cause) {
  /** {@code field: cause}, for places where there is no file. */
  public String message() {
    return field.isEmpty() ? cause : field + ": " + cause;
  }

  @Override
  public String toString() {
    return source + ":" + line + ": " + message();
  }
}
