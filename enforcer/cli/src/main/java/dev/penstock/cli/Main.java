package dev.penstock.cli;

import dev.penstock.cli.run.PodCommand;
import dev.penstock.cli.run.RunCommand;
import dev.penstock.cli.run.TrainCommand;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** The {@code penstock} command. */
public final class Main {
  private static final List<String> COMMANDS = List.of("run", "completion");

  private Main() {}

  public static void main(String[] args) {
    System.exit(commandLine(args).execute(args));
  }

  /** Builds only the subcommand that is called: each costs start-up time to load and inspect. */
  static CommandLine commandLine(String... args) {
    CommandSpec root = CommandSpec.create().name("penstock");
    root.version("penstock " + Main.class.getPackage().getImplementationVersion());
    root.mixinStandardHelpOptions(true);
    var commandLine = new CommandLine(root);
    Object called = args.length > 0 ? command(args[0]) : null;
    if (called != null) {
      commandLine.addSubcommand(args[0], called);
    } else {
      COMMANDS.forEach(name -> commandLine.addSubcommand(name, command(name)));
    }
    return commandLine;
  }

  private static @Nullable Object command(String name) {
    return switch (name) {
      case "run" -> new RunCommand();
      case "pod" -> new PodCommand();
      case "train" -> new TrainCommand();
      case "completion" -> new picocli.AutoComplete.GenerateCompletion();
      default -> null;
    };
  }
}
