using Microsoft.CodeAnalysis.Operations;

/// <summary>Tells an expression that only reads, so that dea need not look for what it has changed.</summary>
/// <remarks>It takes on trust the <c>Equals</c>, <c>GetHashCode</c> and <c>CompareTo</c> that LINQ calls.</remarks>
static class Effects
{
    static readonly string[] Collections =
        ["List", "Dictionary", "HashSet", "Queue", "Stack", "KeyCollection", "ValueCollection", "IGrouping"];

    static readonly string[] Plain =
        ["Math", "KeyValuePair", "Nullable", "Index", "Range", "TimeSpan", "DateOnly", "Guid"];

    public static bool OnlyReads(IOperation? expression) =>
        expression != null && expression.DescendantsAndSelf().All(it => it switch
    {
        IInvocationOperation call => call.Arguments.All(IsInert)
            && (IsLinq(call) || (IsPlain(call.TargetMethod.ContainingType) && call.TargetMethod.Name != "CopyTo")),
        IPropertyReferenceOperation read => IsStored(read.Property, read.Property.ContainingType),
        IBinaryOperation binary => IsPlain(binary.OperatorMethod?.ContainingType)
            && (binary.Type?.SpecialType != SpecialType.System_String
                || binary.ChildOperations.All(operand => IsPlain(Unconverted(operand).Type))),
        IUnaryOperation unary => IsPlain(unary.OperatorMethod?.ContainingType),
        IConversionOperation conversion =>
            IsPlain(conversion.OperatorMethod?.ContainingType) && conversion.Type?.TypeKind != TypeKind.Dynamic,
        IInterpolationOperation hole => IsPlain(Unconverted(hole.Expression).Type),
        IImplicitIndexerReferenceOperation indexer =>
            IsPlain(indexer.Instance.Type) || IsCollection(indexer.Instance.Type),
        ISimpleAssignmentOperation => it.Parent is IAnonymousObjectCreationOperation,
        IDelegateCreationOperation creation => creation.Target is IAnonymousFunctionOperation,
        _ => it is ILiteralOperation or ILocalReferenceOperation or IParameterReferenceOperation
            or IFieldReferenceOperation or IArrayElementReferenceOperation or IArgumentOperation
            or IAnonymousFunctionOperation or IBlockOperation or IReturnOperation or IConditionalOperation
            or IConditionalAccessOperation or IConditionalAccessInstanceOperation or ICoalesceOperation
            or IIsTypeOperation or IIsPatternOperation or IConstantPatternOperation or INegatedPatternOperation
            or IDeclarationPatternOperation or ITypePatternOperation or IRelationalPatternOperation
            or IBinaryPatternOperation or IInterpolatedStringOperation or IInterpolatedStringTextOperation
            or ITupleOperation or ITranslatedQueryOperation or IAnonymousObjectCreationOperation
            or IInstanceReferenceOperation or IDefaultValueOperation or ITypeOfOperation,
    }) && Yields(expression);

    /// <summary>
    /// Says whether enumerating a value is known to run none of the program's code, as an iterator would.
    /// </summary>
    static bool Yields(IOperation value) => Unconverted(value) is var inner && inner switch
    {
        IInvocationOperation call when IsLinq(call)
            && call.TargetMethod.OriginalDefinition.ReturnType is not ITypeParameterSymbol => true,
        ITranslatedQueryOperation => true,
        _ => inner.Type is not { TypeKind: TypeKind.Interface } and not { SpecialType: SpecialType.System_Object }
            || IsCollection(inner.Type),
    };

    /// <summary>
    /// Says whether a library can use an argument and run none of the program's code but the expression's own.
    /// </summary>
    static bool IsInert(IArgumentOperation argument) =>
        argument.Parameter?.RefKind == RefKind.None && Unconverted(argument.Value) switch
    {
        IDelegateCreationOperation or IAnonymousFunctionOperation =>
            argument.Descendants().OfType<IReturnOperation>().All(it => Yields(it.ReturnedValue!)),
        IInvocationOperation call when IsLinq(call) => Yields(call),
        ITranslatedQueryOperation => true,
        var value => IsPlain(value.Type) || IsCollection(value.Type),
    };

    static IOperation Unconverted(IOperation value) =>
        value is IConversionOperation { IsImplicit: true } it ? Unconverted(it.Operand) : value;

    static bool IsLinq(IInvocationOperation call) =>
        call.TargetMethod.ContainingType.ToString() == "System.Linq.Enumerable";

    static bool IsStored(IPropertySymbol property, INamedTypeSymbol type) =>
        IsPlain(type) || IsCollection(type) || type.SpecialType == SpecialType.System_Array || type.IsAnonymousType
        || (IsFinal(property) && type.GetMembers().Any(field => field.Name.StartsWith($"<{property.Name}>")));

    static bool IsFinal(ISymbol member) =>
        member.IsSealed || !(member.IsVirtual || member.IsOverride || member.IsAbstract);

    static bool IsSystem(ITypeSymbol type, string[] names) =>
        names.Contains(type.Name) && type.ContainingNamespace.ToString()!.StartsWith("System");

    static bool IsCollection(ITypeSymbol? type) =>
        type is IArrayTypeSymbol || (type != null && IsSystem(type, Collections));

    /// <summary>Says whether a type's members change nothing: it is a number, a string, an enum or the like.</summary>
    static bool IsPlain(ITypeSymbol? type) => type == null || type.TypeKind == TypeKind.Enum || IsSystem(type, Plain)
        || type.SpecialType is (>= SpecialType.System_Boolean and <= SpecialType.System_String)
        or SpecialType.System_DateTime;
}
