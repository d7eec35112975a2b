package dev.penstock.cli;

import picocli.CommandLine.Option;

/** Gives a subcommand {@code --help}. */
public final class HelpOption {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean asked;
}
