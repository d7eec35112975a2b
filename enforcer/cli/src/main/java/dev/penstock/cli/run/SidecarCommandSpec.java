package dev.penstock.cli.run;

import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** A {@link SidecarCommand} as picocli sees it, for help, completion and usage errors. */
public final class SidecarCommandSpec implements Callable<Integer> {
  private final SidecarCommand command;
  private final CommandSpec spec = CommandSpec.wrapWithoutInspection(this);

  public SidecarCommandSpec(SidecarCommand command) {
    this.command = command;
    spec.usageMessage()
        .description(command.description)
        .sortOptions(false)
        .abbreviateSynopsis(true);
    command.options().forEach(option -> spec.addOption(specOf(option)));
  }

  public CommandSpec spec() {
    return spec;
  }

  private static OptionSpec specOf(SidecarOption option) {
    String defaultNote =
        option.defaultValue == null ? "" : " Default: " + option.defaultValue + ".";
    // The type tells the completion script to offer files.
    Class<?> type = List.of("PATH", "DIR").contains(option.label) ? Path.class : String.class;
    return OptionSpec.builder(option.flag)
        .paramLabel(option.label)
        .description(option.description + defaultNote)
        .required(option.isRequired())
        .type(option.isRepeatable() ? String[].class : type)
        .build();
  }

  /** What picocli has parsed. */
  SidecarOptions options() {
    Map<SidecarOption, List<String>> given = new EnumMap<>(SidecarOption.class);
    for (SidecarOption option : command.options()) {
      List<String> values = spec.findOption(option.flag).originalStringValues();
      if (!values.isEmpty()) {
        given.put(option, values);
      }
    }
    return new SidecarOptions(command, given);
  }

  @Override
  public Integer call() {
    return SidecarProcess.run(options());
  }
}
