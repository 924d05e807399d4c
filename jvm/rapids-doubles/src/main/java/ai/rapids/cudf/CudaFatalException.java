package ai.rapids.cudf;

/** The context is lost. As in cuDF, no other package can construct this. */
public class CudaFatalException extends RuntimeException {
  private static final long serialVersionUID = 1;

  CudaFatalException(Throwable cause) {
    super(cause);
  }
}
