type IsSame<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<T>()` compiles only if the value's type is exactly `T`, and so not `any`. */
export declare function typeOf<Actual>(value: Actual): {
  is<Expected>(
    ...mismatch: IsSame<Actual, Expected> extends true ? [] : [actual: Actual, never]
  ): void;
};
