package dev.penstock.cli;

import dev.penstock.cli.common.HelpOption;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = {
      "Print a completion script for bash and zsh.",
      "Load it with: source <(penstock completion)"
    })
@SuppressWarnings("NullAway.Init")
final class CompletionCommand implements Runnable {
  @Spec CommandSpec spec;
  @Mixin HelpOption help;

  @Override
  public void run() {
    spec.commandLine().getOut().print(AutoComplete.bash("penstock", spec.root().commandLine()));
  }
}
