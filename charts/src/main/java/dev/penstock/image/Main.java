package dev.penstock.image;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.JibContainer;
import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.LogEvent;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.api.TarImage;
import com.google.cloud.tools.jib.api.buildplan.Platform;
import com.google.cloud.tools.jib.filesystem.TempDirectoryProvider;
import com.google.cloud.tools.jib.frontend.CredentialRetrieverFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Builds the image with Jib. */
@Command(
    name = "penstock image",
    description =
        "Builds Penstock's image and pushes it, with the logins in ~/.docker/config.json.")
public final class Main implements Callable<Integer> {
  private static final String TAR = "tar://";
  private static final String OWN_ARCHITECTURE =
      System.getProperty("os.arch").equals("aarch64") ? "arm64" : "amd64";

  @Parameters(paramLabel = "IMAGE", description = "Such as registry.example/penstock:0.2.0.")
  private String image = "";

  @Option(
      names = "--base",
      paramLabel = "IMAGE",
      description =
          "An image, or tar://FILE, with glibc, touch and Java 25. Default: ${DEFAULT-VALUE}.")
  private String base = "eclipse-temurin:25-jre";

  @Option(
      names = "--arch",
      split = ",",
      paramLabel = "NAME",
      description = "Default: amd64,arm64; with a tar file on either side, this machine's.")
  private @Nullable List<String> architectures;

  @Option(names = "--tar", paramLabel = "FILE", description = "Write this file and push nothing.")
  private @Nullable Path tar;

  @Option(names = "--insecure", description = "Allow a registry without TLS.")
  private boolean insecure;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  public static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              Throwable cause =
                  failure instanceof ExecutionException ? failure.getCause() : failure;
              command.getErr().println("penstock image: " + cause);
              return 1;
            });
  }

  @Override
  public Integer call() throws Exception {
    ImageReference name = ImageReference.parse(image);
    Containerizer destination =
        tar == null
            ? Containerizer.to(withLogin(name))
            : Containerizer.to(TarImage.at(tar).named(name));
    try (var folders = new TempDirectoryProvider()) {
      Path checkout = Path.of(Objects.requireNonNull(System.getProperty("penstock.root")));
      var contents = new Contents(checkout, folders.newDirectory());
      addAotCache(contents, folders.newDirectory());
      JibContainer built =
          contents.addTo(from(architectures())).containerize(configured(destination));
      System.out.println(name + "@" + built.getDigest());
    }
    return 0;
  }

  private List<String> architectures() {
    if (architectures != null) {
      return architectures;
    }
    return tar != null || base.startsWith(TAR)
        ? List.of(OWN_ARCHITECTURE)
        : List.of("amd64", "arm64");
  }

  /**
   * The cache is for this machine's architecture. A JVM of the other says so and starts without.
   */
  private void addAotCache(Contents contents, Path work) throws Exception {
    String without = "penstock image: enforcers will start more slowly, with no AOT cache: ";
    if (!System.getProperty("os.name").equals("Linux")
        || !architectures().contains(OWN_ARCHITECTURE)) {
      System.err.println(without + "this machine cannot run the image's Java");
      return;
    }
    Path saved = work.resolve("base.tar");
    from(List.of(OWN_ARCHITECTURE))
        .containerize(configured(Containerizer.to(TarImage.at(saved).named("base"))));
    try {
      contents.train(BaseJvm.unpack(saved, work));
    } catch (IOException e) {
      System.err.println(without + e.getMessage());
    }
  }

  private JibContainerBuilder from(List<String> wanted) throws InvalidImageReferenceException {
    JibContainerBuilder builder =
        base.startsWith(TAR)
            ? Jib.from(TarImage.at(Path.of(base.substring(TAR.length()))))
            : Jib.from(withLogin(ImageReference.parse(base)));
    Set<Platform> platforms = new LinkedHashSet<>();
    wanted.forEach(architecture -> platforms.add(new Platform(architecture, "linux")));
    return builder.setPlatforms(platforms);
  }

  private Containerizer configured(Containerizer destination) {
    return destination
        .setAllowInsecureRegistries(insecure)
        .addEventHandler(LogEvent.class, Main::log);
  }

  private static RegistryImage withLogin(ImageReference name) {
    var logins = CredentialRetrieverFactory.forImage(name, Main::log);
    return RegistryImage.named(name).addCredentialRetriever(logins.dockerConfig());
  }

  private static void log(LogEvent event) {
    if (event.getLevel() == LogEvent.Level.WARN || event.getLevel() == LogEvent.Level.ERROR) {
      System.err.println(event.getMessage());
    }
  }
}
