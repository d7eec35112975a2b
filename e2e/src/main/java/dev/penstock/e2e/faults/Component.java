package dev.penstock.e2e.faults;

/** A process that faults happen to. */
interface Component {
  /** Takes a signal's name, such as {@code STOP}. */
  void signal(String signal);

  /** Follows a signal that ends it. Returns once it is on its way back. */
  void restart();
}
