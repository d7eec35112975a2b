package dev.penstock.policy;

/** What a limit does with its decisions, from strongest to weakest. */
public enum Mode {
  ENFORCE("Enforce"),
  DRY_RUN("DryRun"),
  DISABLED("Disabled");

  private final String spelling;

  Mode(String spelling) {
    this.spelling = spelling;
  }

  public Mode weaker(Mode other) {
    return compareTo(other) >= 0 ? this : other;
  }

  /** The name that users write. */
  @Override
  public String toString() {
    return spelling;
  }
}
