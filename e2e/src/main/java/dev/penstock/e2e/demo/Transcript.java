package dev.penstock.e2e.demo;

import java.io.PrintWriter;

/** Prints the demo. A claim is printed only by checking it. */
final class Transcript {
  private static final int INDENT = 3;

  private final PrintWriter out;
  private int steps;

  Transcript(PrintWriter out) {
    this.out = out;
  }

  void step(String title) {
    out.printf("%n%d. %s%n%n", ++steps, title);
  }

  void say(String text) {
    out.print(text.indent(INDENT));
    out.flush();
  }

  void show(String command, String output) {
    say("\n$ " + command + "\n" + output + "\n");
  }

  void check(String claim, Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new IllegalStateException(claim + ": expected " + expected + ", but saw " + actual);
    }
    say("[ok] " + claim);
  }
}
