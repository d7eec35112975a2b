package dev.penstock.bench.proxy;

import dev.penstock.bench.harness.Testbed;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "grpc", description = "CPU for a unary gRPC call, beside nginx.")
public final class GrpcCost implements Callable<Integer> {

  @Mixin final CpuComparison comparison = new CpuComparison();

  @Override
  public Integer call() throws Exception {
    Vertx vertx = Vertx.vertx();
    try (Testbed testbed = new Testbed()) {
      int port =
          vertx
              .createHttpServer()
              .requestHandler(GrpcCost::echo)
              .listen(0, "127.0.0.1")
              .await()
              .actualPort();

      var all = new Proxies(testbed, port, Proxies.Verdict.ADMIT_ALL);
      comparison.print(
          "A unary gRPC call of 100 bytes each way: 4 connections of 16 streams",
          CpuComparison.entries(Load.grpc(testbed), all.penstock(), all.nginxForGrpc()));
    } finally {
      vertx.close().await();
    }
    return 0;
  }

  private static void echo(HttpServerRequest call) {
    call.body()
        .onSuccess(
            message ->
                call.response()
                    .putHeader("content-type", "application/grpc")
                    .putTrailer("grpc-status", "0")
                    .end(message));
  }
}
