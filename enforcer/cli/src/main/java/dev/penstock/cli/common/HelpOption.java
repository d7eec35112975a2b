package dev.penstock.cli.common;

import picocli.CommandLine.Option;

/** Gives a subcommand {@code --help}. */
public final class HelpOption {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean asked;
}
