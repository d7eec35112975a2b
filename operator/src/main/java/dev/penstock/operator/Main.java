package dev.penstock.operator;

import dev.penstock.operator.kube.ApiClientFactory;
import dev.penstock.operator.kube.ApiErrors;
import io.fabric8.kubernetes.client.Config;
import io.vertx.core.net.HostAndPort;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** Runs one replica of the operator, until it is told to stop or can no longer do its job. */
@Command(
    name = "penstock operator",
    description = "Publishes ThrottlePolicies to pods, and reports their status.",
    sortOptions = false)
public final class Main implements Callable<Integer> {
  @Spec private CommandSpec spec = CommandSpec.create();
  @Mixin private OperatorOptions options = new OperatorOptions();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .registerConverter(HostAndPort.class, converter(OperatorOptions::address))
        .registerConverter(URI.class, converter(OperatorOptions::httpsUrl))
        .registerConverter(Duration.class, converter(OperatorOptions::lease))
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              LoggerFactory.getLogger(Main.class).debug("The failure in full", failure);
              command.getErr().println("penstock operator: " + ApiErrors.describe(failure));
              return ExitCode.SOFTWARE;
            });
  }

  @Override
  public Integer call() {
    Config config;
    try {
      options.admission.check();
      config = config(options.kubeconfig);
    } catch (IllegalArgumentException e) {
      spec.commandLine().getErr().println("penstock operator: " + e.getMessage());
      return ExitCode.USAGE;
    }
    var replica = new Replica(ApiClientFactory.of(config), Clock.systemUTC(), options);
    Runtime.getRuntime().addShutdownHook(new Thread(replica::close, "shutdown"));
    replica.awaitFailure();
    return ExitCode.SOFTWARE;
  }

  /** Never the user's current context: an operator started by mistake must find no cluster. */
  private static Config config(@Nullable Path kubeconfig) {
    System.setProperty(Config.KUBERNETES_AUTH_TRYKUBECONFIG_SYSTEM_PROPERTY, "false");
    if (kubeconfig == null) {
      if (System.getenv("KUBERNETES_SERVICE_HOST") == null) {
        throw new IllegalArgumentException("this is not a pod, so --kubeconfig is needed");
      }
      return Config.autoConfigure(null);
    }
    if (!Files.isReadable(kubeconfig)) {
      throw new IllegalArgumentException("cannot read " + kubeconfig);
    }
    System.setProperty(Config.KUBERNETES_DISABLE_AUTO_CONFIG_SYSTEM_PROPERTY, "true");
    Config config = Config.fromKubeconfig(kubeconfig.toFile());
    if (config.getCurrentContext() == null) {
      throw new IllegalArgumentException(kubeconfig + " has no current context");
    }
    return config;
  }

  private static <T> ITypeConverter<T> converter(Function<String, T> parse) {
    return text -> {
      try {
        return parse.apply(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    };
  }
}
